
// Ticks last from one page of runs to the next, until they are compared.

/** @param {HTMLFormElement} form */
function rememberTicks(form) {
  /** @type {Map<string, string>} names by run id */
  let ticked;
  const boxes = [...form.querySelectorAll("[name=run]")];
  const outOfSight = () => [...ticked.keys()].filter((id) => !boxes.some((box) => box.value === id));

  const chipOf = (id) => {
    const chip = document.createElement("button");
    chip.type = "button";
    chip.textContent = `${ticked.get(id)} ${id.slice(0, 8)} ×`;
    chip.title = "Untick";
    chip.addEventListener("click", () => untick([id]));
    return chip;
  };
  const show = () => {
    sessionStorage.setItem("ticks", JSON.stringify([...ticked]));
    for (const box of boxes) box.checked = ticked.has(box.value);
    const elsewhere = document.getElementById("elsewhere");
    elsewhere.replaceChildren("Also ticked: ", ...outOfSight().map(chipOf));
    elsewhere.hidden = outOfSight().length === 0;
    form.elements.untick.hidden = ticked.size === 0;
    form.elements.compare.disabled = ticked.size < 2;
    form.elements.compare.textContent = ticked.size < 2 ? "Tick two to compare" : `Compare ${ticked.size} runs`;
  };
  const untick = (ids) => {
    for (const id of ids) ticked.delete(id);
    show();
  };
  const recall = async () => {
    ticked = new Map(JSON.parse(sessionStorage.getItem("ticks")));
    show();
    if (outOfSight().length === 0) return;
    const query = new URLSearchParams(outOfSight().map((id) => ["run", id]));
    const response = await fetch(`${location.origin}/ticks/gone?${query}`).catch(() => undefined);
    if (response?.ok) untick(await response.json());
  };

  form.addEventListener("change", ({ target }) => {
    if (target.checked) ticked.set(target.value, target.dataset.name);
    else ticked.delete(target.value);
    show();
  });
  form.addEventListener("reset", () => untick([...ticked.keys()]));
  form.addEventListener("formdata", ({ formData }) => {
    formData.delete("run");
    for (const id of ticked.keys()) formData.append("run", id);
    sessionStorage.removeItem("ticks");
  });
  addEventListener("pageshow", ({ persisted }) => persisted && recall());
  recall();
}

document.querySelectorAll("#ticks").forEach(rememberTicks);
