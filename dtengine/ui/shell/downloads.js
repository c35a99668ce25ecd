// The browser's half of downloads.py. It saves the files that the server has made, and holds back a
// click on any download or copy button until the server has what was typed before it.

const DOWNLOAD = "[class*=st-key-download_] button";
const FILE = ".st-key-script [class*=st-key-file_] button:enabled"; // hidden
const COPY = "[data-testid=stCode] button";
const PICTURE = "button[data-do=png]"; // inside a tree's shadow root
const TABLE_ICON = "[data-testid=stDataFrame] button[aria-label^='Download as CSV']";

const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
const app = () => document.querySelector("[data-testid=stApp]").dataset;
const isIdle = () => app().testScriptState === "notRunning";
const isConnected = () => app().testConnectionState === "CONNECTED";
const boxInUse = () => (document.activeElement.matches("input, textarea") ? document.activeElement : null);

async function until(condition) {
  while (!condition()) await pause(25);
}

class Courier {
  constructor() {
    this.saved = new Set();
    this.asked = this.answered = 0;
    // Leaving a box starts a run, which could move the button before the mouse comes up.
    document.addEventListener("mousedown", (event) => this.buttonOf(event) && boxInUse() && event.preventDefault(), true);
    document.addEventListener("click", (event) => this.hold(event), true);
    new MutationObserver(() => this.saveNewFiles()).observe(document.body, { childList: true, subtree: true });
    this.saveNewFiles();
    document.documentElement.classList.add("dt-has-courier"); // page.css then shows tables' icons
  }

  update({ data, setStateValue, setTriggerValue }) {
    Object.assign(this, { setStateValue, setTriggerValue, answered: data.token ?? 0 });
  }

  saveNewFiles() {
    for (const button of document.querySelectorAll(FILE)) {
      const key = button.closest("[class*=st-key-file_]").className.match(/st-key-file_\w+/)[0];
      if (this.saved.has(key)) continue;
      this.saved.add(key);
      button.click();
    }
  }

  // Resolves when the page is the server's answer to everything that was entered so far.
  async catchUp() {
    const token = (this.asked = Math.max(Date.now(), this.asked + 1));
    this.setStateValue("token", token);
    await until(() => !isConnected() || (this.answered >= token && isIdle()));
  }

  buttonOf(event) {
    const any = [DOWNLOAD, COPY, PICTURE, TABLE_ICON].join();
    return event.composedPath().find((element) => element.matches?.(any));
  }

  hold(event) {
    const button = !this.isPressing && this.buttonOf(event);
    if (!button) return;
    event.stopPropagation();
    const pressed = this.prepare(button);
    if (button.matches(COPY)) reserveClipboard(pressed);
    pressed.then((found) => this.press(found));
  }

  // Resolves to the button that is to be pressed now, or to nothing.
  async prepare(button) {
    const findAgain = finder(button);
    if (boxInUse()) {
      boxInUse().blur(); // which sends its value
      await pause(30);
    }
    const invalid = document.querySelector("[data-testid=stNumberInput] input[aria-invalid=true]");
    if (invalid) {
      invalid.focus();
      this.setTriggerValue("invalid", invalid.ariaLabel || "?");
      return null;
    }
    // Streamlit's icon would save only the rows that the browser has, so it stands for our button.
    if (button.matches(TABLE_ICON)) return button.closest("[class*=st-key-whole_table]")?.querySelector(DOWNLOAD);
    // The server takes a download's click after the typed value. A copy never reaches the server.
    if (!button.matches(DOWNLOAD)) await this.catchUp();
    return findAgain();
  }

  press(button) {
    this.isPressing = true;
    button?.click();
    this.isPressing = false;
  }
}

// A run may replace a button by a new one, which then has the same place among those of its kind.
function finder(button) {
  const kind = [DOWNLOAD, COPY, PICTURE].find((selector) => button.matches(selector));
  const all = () => {
    const shadows = [...document.querySelectorAll(".stBidiComponent, .stBidiComponent *")].map((host) => host.shadowRoot);
    return [document, ...shadows].flatMap((root) => [...(root?.querySelectorAll(kind) ?? [])]);
  };
  const before = all();
  return () => {
    if (button.isConnected) return button;
    return all().length === before.length ? all()[before.indexOf(button)] : null;
  };
}

// Browsers let a page write to the clipboard only just after a click, but the text may come later.
function reserveClipboard(pressed) {
  if (!window.ClipboardItem) return;
  const text = pressed.then((button) => {
    if (!button) throw new Error("Nothing is to be copied.");
    const code = button.closest("[data-testid=stCode]").querySelector("code");
    return new Blob([code.textContent], { type: "text/plain" });
  });
  text.catch(() => {});
  // If this is refused, Streamlit's button tries next.
  navigator.clipboard?.write([new ClipboardItem({ "text/plain": text })]).catch(() => {});
}

export default function (component) {
  window.dtengineCourier ??= new Courier();
  window.dtengineCourier.update(component);
}
