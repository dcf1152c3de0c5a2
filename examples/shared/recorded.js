// Shows this visit's report beside the app. A real app needs none of this.
const REFRESH_MS = 1000;

const panel = document.body.appendChild(document.createElement("aside"));
panel.innerHTML = `
  <h2>What Tailmark has recorded</h2>
  <p>The newest stage is first. Reload to see a warm visit.</p>
  <table>
    <thead><tr><th>Stage<th>Count<th>Failed<th>Mean<th>Slowest</thead>
    <tbody></tbody>
  </table>`;

const asMs = (time_us) => `${(time_us / 1000).toFixed(1)} ms`;

function rowOf({ name, labels, count, failed, sum_us, max_us }) {
  const row = document.createElement("tr");
  const note = document.createElement("small");
  note.textContent = Object.values(labels).join(" · ");
  row.insertCell().append(name, " ", note);
  const times = count ? [asMs(sum_us / count), asMs(max_us)] : ["–", "–"];
  for (const figure of [count, failed, ...times]) row.insertCell().append(figure);
  return row;
}

setInterval(() => {
  panel.querySelector("tbody").replaceChildren(...tailmark.report().series.map(rowOf).reverse());
}, REFRESH_MS);
