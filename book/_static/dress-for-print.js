// A page prints in the light theme, with its answers and folded tables open.
// This runs before figures.js, so a figure that is first drawn for printing has the light ink.
addEventListener("beforeprint", () => {
  const { dataset } = document.documentElement;
  const theme = dataset.theme;
  const folded = document.querySelectorAll(".bd-article details:not([open], .nesy-folded)");
  dataset.theme = "light";
  for (const details of folded) details.open = true;
  const restore = () => {
    dataset.theme = theme;
    for (const details of folded) details.open = false;
  };
  addEventListener("afterprint", restore, { once: true });
});
