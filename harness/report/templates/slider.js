for (const figure of document.querySelectorAll("[data-slider]")) {
  const { box: [left, width, top, height], limits: [low, high] } = JSON.parse(figure.dataset.slider);
  const input = figure.querySelector("input"), rule = figure.querySelector(".rule");
  const move = () => {
    const cutoff = input.valueAsNumber, step = Math.round(cutoff * 100) - 100;
    rule.style.cssText = `left:${left + width * (cutoff - low) / (high - low)}%;top:${top}%;height:${height}%`;
    figure.querySelector("output").value = cutoff.toFixed(2);
    for (const count of figure.querySelectorAll("[data-counts]"))
      count.textContent = JSON.parse(count.dataset.counts)[step].toLocaleString("en");
  };
  input.addEventListener("input", move);
  input.hidden = rule.hidden = false;
  move();
}
