// Reads a chart's values out of its table, for the pointer, a finger and the arrow keys.
"use strict";
function rounded(text, digits) {
  const value = Number(text);
  if (Number.isNaN(value) || Number.isInteger(value)) return text;
  return String(Math.abs(value) < 10 ** digits ? Number(value.toPrecision(digits)) : Math.round(value));
}

for (const plot of document.querySelectorAll(".plot")) {
  const figure = plot.closest("figure");
  const cursor = plot.querySelector(".cursor");
  const places = JSON.parse(plot.dataset.places); // of each row, as a share of the width
  const [head, ...rows] = figure.querySelector("table").rows;
  let current = -1;

  const show = (number) => {
    current = Math.max(0, Math.min(rows.length - 1, number));
    cursor.hidden = false;
    cursor.style.left = `${100 * places[current]}%`;
    const [x, ...cells] = rows[current].cells;
    const values = [];
    for (const cell of cells.filter((cell) => cell.textContent)) {
      const { role, line } = head.cells[cell.cellIndex].dataset;
      const shown = rounded(cell.textContent, 4);
      if (role === "y") values.push(line ? `${line}: ${shown}` : shown);
      else values.push(values.pop() + (role === "low" ? ` (${shown}` : ` to ${shown})`));
    }
    const apart = head.cells[1].dataset.line ? "\n" : " ";
    const at = `${head.cells[0].textContent} ${rounded(x.textContent, 6)}`;
    figure.querySelector("output").textContent = `${at} · ${plot.dataset.y}${apart}${values.join(apart)}`;
  };
  const point = (event) => {
    const box = plot.getBoundingClientRect();
    const gaps = places.map((place) => Math.abs(place - (event.clientX - box.left) / box.width));
    show(gaps.indexOf(Math.min(...gaps)));
  };
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("pointermove", point);
  plot.addEventListener("keydown", (event) => {
    const number = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: rows.length }[event.key];
    if (number === undefined || event.altKey) return;
    event.preventDefault();
    show(number);
  });
}
