// Every page works without this script. It adds quick tips, and keys for the charts.
"use strict";

const tip = document.getElementById("tip");
/** @type {SVGElement | undefined} */
let pointed;

/** @param {Element} element @returns {{x: number, y: number}} */
function centre(element) {
  const box = (element.querySelector("path:last-of-type") ?? element).getBoundingClientRect();
  return { x: box.left + box.width / 2, y: box.top + box.height / 2 };
}

/** Shows the tip of a mark, or of none. @param {SVGElement} [mark] */
function point(mark) {
  pointed?.classList.remove("pointed");
  pointed?.ownerSVGElement.classList.remove("leads");
  pointed = mark;
  tip.hidden = !mark;
  if (!mark) return;
  mark.classList.add("pointed");
  mark.ownerSVGElement.classList.toggle("leads", "link" in mark.dataset);
  tip.textContent = mark.getAttribute("aria-label");
  tip.style.left = "0";
  const { x, y } = centre(mark);
  const left = x + 16 + tip.offsetWidth < innerWidth ? x + 16 : x - 16 - tip.offsetWidth;
  const top = y - 12 - tip.offsetHeight > 0 ? y - 12 - tip.offsetHeight : y + 16;
  tip.style.left = `${Math.max(left, 4)}px`;
  tip.style.top = `${top}px`;
}

/** @param {SVGElement[]} marks @param {PointerEvent} event @returns {SVGElement | undefined} */
function nearest(marks, event) {
  let best = event.target.closest(".mark") ?? undefined;
  let reach = best ? 0 : 36;
  for (const mark of marks) {
    const { x, y } = centre(mark);
    const distance = Math.hypot(x - event.clientX, y - event.clientY);
    if (distance < reach) [best, reach] = [mark, distance];
  }
  return best;
}

/** @param {SVGSVGElement} chart */
function enliven(chart) {
  const marks = [...chart.querySelectorAll(".mark")];
  for (const mark of marks) {
    const title = mark.querySelector("title"); // would show a second, slower tip
    mark.setAttribute("role", "img");
    mark.setAttribute("aria-label", title.textContent);
    title.remove();
  }
  const follow = () => pointed?.dataset.link && location.assign(pointed.dataset.link);
  const fadeAllBut = (series) => {
    const drawn = [...chart.querySelectorAll(".series")];
    const any = drawn.some((group) => group.dataset.series === series);
    for (const group of drawn) group.classList.toggle("faded", any && group.dataset.series !== series);
  };
  chart.tabIndex = 0;
  chart.addEventListener("pointermove", (event) => {
    const key = event.target.closest(".key");
    fadeAllBut(key?.dataset.series);
    point(key ? undefined : nearest(marks, event));
  });
  chart.addEventListener("pointerleave", (event) => {
    fadeAllBut();
    if (event.pointerType === "mouse") point();
  });
  chart.addEventListener("click", (event) => {
    const mark = nearest(marks, event); // a finger's first tap only shows the tip
    if (mark === pointed) follow();
    else point(mark);
  });
  chart.addEventListener("focus", () => chart.matches(":focus-visible") && point(marks[0]));
  chart.addEventListener("blur", () => point());
  chart.addEventListener("keydown", (event) => {
    const at = marks.indexOf(pointed);
    const to = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
    if (to !== undefined) point(marks.at(to % marks.length));
    else if (event.key === "Enter") follow();
    else if (event.key === "Escape") point();
    else return;
    event.preventDefault();
  });
}

document.querySelectorAll(".chart").forEach(enliven);
addEventListener("scroll", () => point(pointed?.ownerSVGElement.matches(":focus-visible") ? pointed : undefined));
