// Shows the SVG that the server laid out, with pan, zoom and selection. The server escapes the
// SVG's text; everything else is set through textContent.

const LEGIBLE_SCALE = 0.72;
const NEARLY = 0.8; // a picture that nearly fits is shrunk rather than cropped
const LARGEST_FIT = 1.3;
const PHONE = { width: 500, leastScale: 0.85, nearly: 0.75, leastHeight: 220, foot: 70 };
const FOOT = 40; // the legend and the buttons
const DRAG_PIXELS = 4;
const LEGEND = { font: "12px Helvetica, Arial, sans-serif", margin: 9, line: 18, swatch: 11, leastWidth: 480 };

class Canvas {
  constructor(frame) {
    this.frame = frame;
    this.stage = frame.querySelector(".stage");
    this.sheet = frame.querySelector(".sheet");
    Object.assign(this, { x: 0, y: 0, scale: 1, isMoved: false });

    this.stage.onpointerdown = (event) => this.drag(event);
    this.stage.onclick = (event) => this.wasDragged || this.choose(event.target);
    this.stage.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      this.choose(event.target);
    };
    this.stage.addEventListener("focusin", (event) => {
      if (event.target.matches(":focus-visible")) this.reveal(event.target);
    });
    this.stage.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    const actions = {
      in: () => this.zoom(1.3),
      out: () => this.zoom(1 / 1.3),
      fit: () => this.fit(0),
      full: () => (document.fullscreenElement ? document.exitFullscreen() : frame.requestFullscreen()),
      png: () => this.savePng(),
    };
    frame.querySelectorAll("button").forEach((button) => (button.onclick = actions[button.dataset.do]));
    new ResizeObserver(() => {
      if (!this.svg || this.isMoved) return;
      if (this.bestSource() === this.source) this.fit();
      else this.update(this.data, this.send);
    }).observe(this.stage);
  }

  update(data, send) {
    Object.assign(this, { data, send });
    this.legend = data.legend;
    this.leastScale = data.fitsWhole ? 0 : LEGIBLE_SCALE;
    this.tallest = data.height;
    this.reasonsFollow = data.reasonsFollow;
    for (const button of this.frame.querySelectorAll("button")) {
      const [face, hint] = data.tools[button.dataset.do];
      Object.assign(button, { textContent: face, title: hint, ariaLabel: face.length > 1 ? null : hint });
    }
    this.frame.querySelector(".legend").replaceChildren(...data.legend.map(legendEntry));
    const source = this.bestSource();
    const isNew = source !== this.source;
    this.isSideways = source === data.sideways;
    if (isNew) this.replacePicture(source);
    else this.setHeight();
    const mark = (name, ids) => {
      this.sheet.querySelectorAll(`.${name}`).forEach((element) => element.classList.remove(name));
      ids.forEach((id) => this.find(id)?.classList.add(name));
    };
    mark("selected", data.selected.map((id) => `node-${id}`));
    mark("lit", data.lit.flatMap((id) => [`into-${id}`, `onto-${id}`]));
    mark("faded", data.faded.flatMap((id) => ["node", "branch", "into", "onto"].map((part) => `${part}-${id}`)));
    const selected = this.find(`node-${data.selected[0]}`);
    if (selected && (isNew || selected !== this.lastSelected)) this.reveal(selected);
    this.lastSelected = selected;
  }

  // The tree is drawn from left to right only if that shows it whole where upright it is cropped.
  bestSource() {
    const { svg, sideways } = this.data;
    if (!sideways) return svg;
    if (this.clicked || this.isMoved) return this.isSideways ? sideways : svg;
    const room = document.fullscreenElement ? innerHeight : this.tallest;
    const scaleOf = (source) => {
      const [width, height] = source.match(/viewBox="\S+ \S+ (\S+) ([^"]+)/).slice(1);
      return Math.min(this.stage.clientWidth / width, (room - FOOT) / height);
    };
    const least = this.isPhone ? PHONE.nearly : LEGIBLE_SCALE * NEARLY;
    return scaleOf(svg) < least && scaleOf(sideways) > scaleOf(svg) ? sideways : svg;
  }

  replacePicture(source) {
    const clicked = this.clicked;
    const before = clicked && this.find(clicked)?.getBoundingClientRect();
    const hadFocus = this.sheet.getRootNode().activeElement?.id;
    this.source = source;
    this.clicked = null;
    this.sheet.innerHTML = source;
    this.svg = this.sheet.querySelector("svg");
    ({ width: this.width, height: this.height } = this.svg.viewBox.baseVal);
    this.svg.setAttribute("width", this.width);
    this.svg.setAttribute("height", this.height);
    this.svg.querySelectorAll("title").forEach((title) => title.remove());
    // The style sheet enlarges the page's font. Chinese is set in another, which would overflow.
    for (const text of this.svg.querySelectorAll("text")) {
      if (/\p{Script=Han}/u.test(text.textContent)) text.style.fontSizeAdjust = "none";
    }
    for (const node of this.svg.querySelectorAll(".node:not(.branch)")) {
      node.setAttribute("tabindex", 0);
      node.setAttribute("role", "button");
      node.querySelector("path, polygon").classList.add("box");
    }
    this.setHeight();
    const after = before && this.find(clicked);
    if (after && (this.isMoved || this.fittingScale() < LEGIBLE_SCALE)) {
      // A subtree was opened: keep its node under the pointer.
      const now = after.getBoundingClientRect();
      this.move(before.left - now.left, before.top - now.top);
      if (this.isSideways) this.reveal(after, 4, Math.min(230 * this.scale, this.stage.clientWidth - now.width));
      else this.reveal(after, 130 * this.scale);
    } else {
      this.fit();
    }
    if (hadFocus) this.find(hadFocus)?.focus({ preventScroll: true });
  }

  get isPhone() {
    return innerWidth < PHONE.width;
  }

  // On a phone, no taller than the picture, so that what follows is near.
  setHeight() {
    const needed = Math.max(this.height * PHONE.leastScale + PHONE.foot, PHONE.leastHeight);
    this.frame.style.height = `${this.isPhone ? Math.min(needed, this.tallest) : this.tallest}px`;
  }

  find(id) {
    return this.sheet.querySelector(`[id="${id}"]`);
  }

  choose(target) {
    const node = target.closest(".node[tabindex]");
    if (!node) return;
    this.clicked = node.matches(".folded") ? node.id : null;
    this.send("clicked", node.id.replace("node-", ""));
    // On a phone the reasons are under the picture, where a tap would seem to do nothing.
    const reasonsEnd = this.frame.getBoundingClientRect().bottom + parseFloat(getComputedStyle(this.frame).scrollMarginBottom);
    if (this.isPhone && this.reasonsFollow && !this.clicked && reasonsEnd > innerHeight) {
      this.frame.scrollIntoView({ block: "end", behavior: "smooth" });
    }
  }

  fittingScale() {
    const { clientWidth, clientHeight } = this.stage;
    const largest = document.fullscreenElement ? 3 : Math.min(LARGEST_FIT, clientWidth / 360);
    return Math.min(clientWidth / this.width, clientHeight / this.height, largest);
  }

  // A picture too large to read whole opens at its top node instead.
  fit(leastScale = this.leastScale) {
    const { clientWidth, clientHeight } = this.stage;
    const whole = this.fittingScale();
    if (this.isPhone && leastScale) this.scale = whole >= PHONE.nearly ? whole : PHONE.leastScale;
    else this.scale = whole >= leastScale * NEARLY ? whole : leastScale;
    const spare = clientWidth - this.width * this.scale;
    this.x = spare / 2;
    this.y = Math.min(Math.max((clientHeight - this.height * this.scale) / 2, 0), 40);
    this.move(0, 0);
    const top = this.svg.querySelector(".node").getBoundingClientRect();
    if (this.isSideways) {
      if (spare < 0) this.move(-this.x, 0);
      this.reveal(this.svg.querySelector(".node"));
    } else if (spare < -1) {
      const offset = this.stage.getBoundingClientRect().left + clientWidth / 2 - top.left - top.width / 2;
      this.move(Math.min(Math.max(this.x + offset, spare), 0) - this.x, 0);
    }
    this.isMoved = false;
  }

  reveal(node, roomBelow = 4, roomBeside = 0) {
    const [box, stage] = [node.getBoundingClientRect(), this.stage.getBoundingClientRect()];
    const right = Math.max(stage.left - box.left, 0) + Math.min(stage.right - roomBeside - box.right, 0);
    const down = Math.max(stage.top - box.top, 0) + Math.min(stage.bottom - roomBelow - box.bottom, 0);
    if (stage.width && (right || down)) this.move(right, down);
  }

  move(right, down) {
    this.x += right;
    this.y += down;
    this.isMoved = true;
    this.sheet.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
  }

  zoom(factor, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    const change = Math.min(Math.max(this.scale * factor, 0.05), 5) / this.scale;
    this.scale *= change;
    this.move((x - this.x) * (1 - change), (y - this.y) * (1 - change));
  }

  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page
    event.preventDefault();
    const stage = this.stage.getBoundingClientRect();
    this.zoom(Math.exp(-event.deltaY / 400), event.clientX - stage.left, event.clientY - stage.top);
  }

  drag(start) {
    if (start.button) return;
    let last = start;
    this.wasDragged = false;
    const ended = new AbortController();
    const follow = (event) => {
      const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (!this.wasDragged && Math.hypot(right, down) < DRAG_PIXELS) return;
      this.wasDragged = true;
      this.stage.classList.add("dragging");
      this.move(right, down);
      last = event;
    };
    const end = () => {
      ended.abort();
      this.stage.classList.remove("dragging");
    };
    for (const [type, listener] of [["pointermove", follow], ["pointerup", end], ["pointercancel", end]]) {
      window.addEventListener(type, listener, { signal: ended.signal });
    }
  }

  // Drawn here because the browser has the fonts, Chinese ones above all, and the server may not.
  async savePng() {
    const image = new Image();
    const copy = this.svg.cloneNode(true);
    copy.querySelectorAll(".faded").forEach((element) => element.setAttribute("opacity", 0.3));
    const source = new XMLSerializer().serializeToString(copy);
    image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(source)}`;
    await image.decode();
    const canvas = document.createElement("canvas");
    const context = canvas.getContext("2d");
    const legend = placeLegend(context, this.legend, this.width);
    const [width, height] = [Math.max(this.width, legend.width), this.height + legend.height];
    const scale = Math.min(3, 12000 / Math.max(width, height));
    [canvas.width, canvas.height] = [width * scale, height * scale];
    context.fillStyle = "white";
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.scale(scale, scale);
    context.drawImage(image, (width - this.width) / 2, 0, this.width, this.height);
    context.translate((width - legend.width) / 2, this.height);
    context.font = LEGEND.font; // resizing has reset it
    for (const { name, colour, x, y } of legend.entries) {
      context.fillStyle = colour;
      context.fillRect(x, y - LEGEND.swatch + 1, LEGEND.swatch, LEGEND.swatch);
      context.fillStyle = "#1c2430";
      context.fillText(name, x + LEGEND.line, y);
    }
    Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download: "tree.png" }).click();
  }
}

// The classes in columns of one width, to be read across, as in the SVG's legend.
function placeLegend(context, classes, pictureWidth) {
  if (!classes.length) return { entries: [], width: 0, height: 0 };
  const { font, margin, line, leastWidth } = LEGEND;
  context.font = font;
  const cell = 2 * line + Math.max(...classes.map(([name]) => context.measureText(name).width));
  const room = Math.max(pictureWidth, leastWidth) - margin;
  const across = Math.min(classes.length, Math.max(1, Math.floor(room / cell)));
  const entries = classes.map(([name, colour], index) => (
    { name, colour, x: margin + cell * (index % across), y: line * (1 + Math.floor(index / across)) }
  ));
  return { entries, width: margin + cell * across, height: entries.at(-1).y + margin };
}

function legendEntry([name, colour]) {
  const [entry, swatch] = [document.createElement("span"), document.createElement("i")];
  swatch.style.background = colour;
  entry.append(swatch, name);
  return entry;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const frame = parentElement.querySelector(".frame");
  frame.canvas ??= new Canvas(frame);
  frame.canvas.update(data, setTriggerValue);
}
