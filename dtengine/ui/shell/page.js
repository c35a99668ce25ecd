// What Streamlit has no option for. This runs again whenever its arguments change.
(language, words, subject) => {
  const root = document.documentElement;
  root.lang = language;
  for (const [name, text] of Object.entries(words)) root.style.setProperty(`--dt-${name}`, JSON.stringify(text));

  // Another table, lesson or exercise starts at the top of the page.
  if (window.dtengineSubject !== subject) document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
  window.dtengineSubject = subject;

  // A browser's translator must leave alone the table's own words, formulas and code.
  const verbatim = `:is(
    .dt-verbatim, .dt-rule, .dt-table td, .katex, .js-plotly-plot, [data-testid=stCode],
    [data-testid=stDataFrame], [data-testid=stMultiSelect], [role=listbox], [class*=st-key-language_]
  ):not([translate])`;
  const mark = () => document.querySelectorAll(verbatim).forEach((element) => (element.translate = false));
  window.dtengineMarker ??= new MutationObserver(mark);
  window.dtengineMarker.observe(document.body, { childList: true, subtree: true });
  mark();

  // A long table opens at its starred row.
  window.dtengineStars ??= new MutationObserver(() => {
    for (const table of document.querySelectorAll(".dt-table:not([data-opened])")) {
      table.dataset.opened = "";
      const star = table.querySelector(".dt-best");
      if (star && star.offsetTop + star.offsetHeight > table.clientHeight) table.scrollTop = star.offsetTop - table.clientHeight / 2;
    }
  });
  window.dtengineStars.observe(document.body, { childList: true, subtree: true });

  // Streamlit's message for a number that is out of range is always English.
  window.dtengineWords = words;
  window.dtengineRewording ??= new MutationObserver(() => {
    const { between, least } = window.dtengineWords;
    for (const box of document.querySelectorAll("[data-testid=stTooltipErrorContent], [id$=-validation-error]")) {
      const texts = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const { data } = texts.currentNode;
        const reworded = data
          .replace(/^Error$/, "")
          .replace(/.*Number is outside .* between (\S+) and (\S+)\.$/, between)
          .replace(/.*Number is below .* equal to (\S+)\.$/, least);
        if (reworded !== data) texts.currentNode.data = reworded;
      }
    }
  });
  window.dtengineRewording.observe(document.body, { childList: true, subtree: true });

  // Tell the server that the uploaded table was removed. sidebar/source.py says why.
  window.dtengineAnnounce ??= ({ target }) => {
    if (target.closest?.("[data-testid=stSidebar] [data-testid=stFileUploader] [aria-label^=Remove]")) {
      document.querySelector(".st-key-removing button")?.click();
    }
  };
  document.addEventListener("click", window.dtengineAnnounce, true);

  // The menu of lessons lies at the end of the document, and leaves the keyboard there.
  window.dtengineRefocus ??= () => {
    if (!document.activeElement.closest("[role=menu]")) return;
    setTimeout(() => {
      if (document.activeElement === document.body) document.querySelector("[class*=st-key-lessons] button")?.focus();
    }, 300);
  };
  document.addEventListener("keydown", window.dtengineRefocus, true);
}
