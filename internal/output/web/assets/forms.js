"use strict";

/** @param {HTMLFormElement} form */
function rememberTicks(form) {
  const ticked = new Set(JSON.parse(sessionStorage.getItem("ticked")));
  const show = () => {
    sessionStorage.setItem("ticked", JSON.stringify([...ticked]));
    for (const box of form.querySelectorAll("[name=run]")) box.checked = ticked.has(box.value);
    form.elements.untick.hidden = ticked.size === 0;
    form.elements.compare.disabled = ticked.size < 2;
    form.elements.compare.textContent = ticked.size < 2 ? "Tick two to compare" : `Compare ${ticked.size} runs`;
  };
  form.addEventListener("change", ({ target }) => {
    ticked[target.checked ? "add" : "delete"](target.value);
    show();
  });
  form.addEventListener("reset", () => {
    ticked.clear();
    show();
  });
  form.addEventListener("formdata", ({ formData }) => {
    formData.delete("run");
    for (const id of ticked) formData.append("run", id);
  });
  show();
}

document.querySelectorAll("#ticks").forEach(rememberTicks);
// A choice applies at once, unless arrow keys are only passing over it.
let byKeys = false;
addEventListener("pointerdown", () => (byKeys = false));
addEventListener("change", ({ target }) => !byKeys && target.matches("[data-submits]") && target.form.requestSubmit());
addEventListener("keydown", (event) => {
  byKeys = true;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});
// An address to share needs no empty fields.
addEventListener("formdata", ({ formData }) => {
  for (const name of new Set(formData.keys())) {
    if (formData.getAll(name).every((value) => value === "")) formData.delete(name);
  }
});
