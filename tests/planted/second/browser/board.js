// A board of tickets with three buttons. Two of the handlers are slow.
const list = document.querySelector("ul");
for (let i = 0; i < 500; i++) list.appendChild(document.createElement("li")).textContent = `Ticket ${i}`;
let clicks = 0;

// Compares every pair of tickets within one task.
function rankDuplicates() {
  const scores = Array.from({ length: 12_000 }, (_, i) => (i * 7919 + clicks) % 10_007);
  let close = 0;
  for (const a of scores) for (const b of scores) if (Math.abs(a - b) < 3) close++;
  document.querySelector("p").textContent = `${close} duplicates`;
}

// Reads each row's width straight after writing the previous row's, which forces a layout per row.
function alignRows() {
  clicks++;
  for (const row of list.children) row.style.width = `${(row.offsetWidth % 300) + 200 + clicks}px`;
}

function markNext() {
  list.children[clicks++].style.fontWeight = "bold";
}

document.querySelector("#rank").addEventListener("click", rankDuplicates);
document.querySelector("#align").addEventListener("click", alignRows);
document.querySelector("#mark").addEventListener("click", markNext);
