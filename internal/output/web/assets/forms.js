// Every page of the dashboard works without its scripts.
"use strict";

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
// After Back, a browser puts the newer choice above the older results. It does so just after this event.
addEventListener("pageshow", () =>
  setTimeout(() => document.querySelectorAll("form.fields, form.editor").forEach((form) => isBack() && form.reset())),
);
let hasLeft = false;
addEventListener("pagehide", () => (hasLeft = true));

function isBack() {
  return hasLeft || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
}
