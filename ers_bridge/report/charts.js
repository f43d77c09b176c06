// Reads a chart's values out of its table, for the pointer, a finger and the arrow keys.
"use strict";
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
    const values = Array.from(rows[current].cells, (cell, column) => {
      const value = Number(cell.textContent);
      const shown = Number.isInteger(value) ? value : Number(value.toPrecision(4));
      return `${head.cells[column].textContent}\u00a0${shown}`;
    });
    figure.querySelector("output").textContent = values.join(", ");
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
