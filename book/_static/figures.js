// Draws each plotly figure from the JSON beside it, in the page's theme, as it nears the screen.
(() => {
  const CONFIG = { responsive: true, displayModeBar: false, showSendToCloud: false };
  const AHEAD = "600px 0px";

  function applyTheme(layout) {
    layout.font = { ...layout.font, color: getComputedStyle(document.body).color };
    layout.paper_bgcolor = layout.plot_bgcolor = "rgba(0,0,0,0)";
    return layout;
  }

  // The legend wraps onto more lines, and needs the room.
  function fitPhone(layout) {
    const top = layout.margin?.t ?? layout.template.layout.margin.t;
    layout.font = { size: 11 };
    if (top < 50) return;
    layout.margin = { ...layout.margin, t: top + 20 };
    layout.height += 20;
  }

  async function draw(block) {
    const { data, frames, layout: { sliders, updatemenus, ...layout } } = JSON.parse(block.querySelector("script").textContent);
    const plot = document.createElement("div");
    // With any other mode, plotly takes every touch for itself and the page cannot scroll.
    layout.dragmode = false;
    if (block.clientWidth < 480) fitPhone(layout);
    for (const poster of block.querySelectorAll(".nesy-poster")) poster.remove();
    block.append(sliders ? nesyPlayer(plot, layout, sliders[0], updatemenus?.[0]) : plot);
    // When the window is resized, plotly forgets the layout's height and takes its box's.
    plot.style.height = `${layout.height}px`;
    await Plotly.newPlot(plot, { data, frames, layout: applyTheme(layout), config: CONFIG });
    makeScalable(plot);
    plot.on("plotly_afterplot", () => makeScalable(plot));
    const restyle = () => {
      if (plot.layout.font.color !== getComputedStyle(document.body).color) Plotly.react(plot, plot.data, applyTheme(plot.layout), CONFIG);
    };
    new MutationObserver(restyle).observe(document.documentElement, { attributeFilter: ["data-theme"] });
    block.dataset.drawn = "true";
  }

  // A view box lets the drawing shrink to the paper's width.
  function makeScalable(plot) {
    for (const drawing of plot.querySelectorAll(".main-svg")) drawing.setAttribute("viewBox", `0 0 ${drawing.getAttribute("width")} ${drawing.getAttribute("height")}`);
  }

  const pause = () => new Promise((resume) => setTimeout(resume));
  const once = (target, event) => new Promise((resolve) => target.addEventListener(event, resolve, { once: true }));

  // The theme settles "auto" on light or dark only when its own, later, script has run.
  function settleTheme() {
    const { dataset } = document.documentElement;
    if (dataset.theme === "auto") dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  }

  function loadMath() {
    const waiting = document.getElementById("nesy-math");
    if (waiting) document.head.append(Object.assign(document.createElement("script"), { src: waiting.src }));
  }

  function drawOnApproach(blocks) {
    const waiting = new Set(blocks);
    const start = (block) => waiting.delete(block) && draw(block);
    const observer = new IntersectionObserver(
      async (entries) => {
        for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
          await pause();
          await start(target);
        }
      },
      { rootMargin: AHEAD },
    );
    for (const block of blocks) observer.observe(block);
    addEventListener("beforeprint", () => blocks.forEach(start));
  }

  async function main() {
    // Parsing ends before the theme's deferred scripts run, and DOMContentLoaded comes after them.
    await once(document, "readystatechange");
    const [first, ...others] = document.querySelectorAll(".nesy-figure");
    try {
      if (!first) return;
      const library = document.getElementById("nesy-plotly");
      if (!window.Plotly) await Promise.race([once(library, "load"), once(window, "load")]);
      if (!window.Plotly) return;
      settleTheme();
      drawOnApproach(others);
      await draw(first);
    } finally {
      requestAnimationFrame(() => setTimeout(loadMath));
    }
  }

  main();
})();
