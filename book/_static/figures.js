// Draws each plotly figure from the JSON beside it, in the page's theme.
(() => {
  const CONFIG = { responsive: true, displayModeBar: false, showSendToCloud: false };

  function applyTheme(layout) {
    const color = getComputedStyle(document.body).color;
    layout.font = { ...layout.font, color };
    layout.paper_bgcolor = layout.plot_bgcolor = "rgba(0,0,0,0)";
    for (const slider of layout.sliders ?? []) slider.currentvalue.font.color = color;
    for (const menu of layout.updatemenus ?? []) Object.assign(menu, { font: { color: "#222" }, bgcolor: "#e8e8e8" });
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

  // Plotly's own slider and buttons take only a pointer.
  function addKeys(plot) {
    plot.tabIndex = 0;
    plot.setAttribute("role", "group");
    plot.setAttribute("aria-label", "Arrow keys move the slider, and Enter plays.");
    plot.addEventListener("keydown", (event) => {
      const { steps, active } = plot.layout.sliders[0];
      const moves = { ArrowLeft: active - 1, ArrowRight: active + 1, Home: 0, End: steps.length - 1 };
      const control = event.key === "Enter" ? plot.layout.updatemenus?.[0].buttons[0] : steps[moves[event.key]];
      if (!control && !(event.key in moves)) return;
      event.preventDefault();
      event.stopPropagation();
      // An animation that is interrupted by the next one rejects its promise.
      if (control) Plotly.animate(plot, ...control.args).catch(() => {});
    });
  }

  async function draw(block) {
    const figure = JSON.parse(block.querySelector("script").textContent);
    const plot = block.appendChild(document.createElement("div"));
    if (block.clientWidth < 480) fitPhone(figure.layout);
    await Plotly.newPlot(plot, { ...figure, layout: applyTheme(figure.layout), config: CONFIG });
    const restyle = () => Plotly.react(plot, plot.data, applyTheme(plot.layout), CONFIG);
    new MutationObserver(restyle).observe(document.documentElement, { attributeFilter: ["data-theme"] });
    if (figure.layout.sliders) addKeys(plot);
    block.dataset.drawn = "true";
  }

  document.addEventListener("DOMContentLoaded", async () => {
    for (const block of document.querySelectorAll(".nesy-figure")) {
      await draw(block);
      await new Promise((resume) => setTimeout(resume));
    }
  });
})();
