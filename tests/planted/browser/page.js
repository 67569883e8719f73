// The page's script. `?case=NAME` picks what a click on the button does.
const list = document.querySelector("#list");

function addRows(count) {
  for (let index = 0; index < count; index++) {
    const row = list.appendChild(document.createElement("div"));
    row.textContent = `Row ${index} has a few words that must be wrapped`;
  }
}

// A fixed amount of work, so that a busy machine does not shorten it. A unit takes about a millisecond.
function compute(units) {
  let sum = 0;
  for (let index = 0; index < units * 40_000; index++) sum += Math.sin(index);
  list.dataset.sum = sum;
}

function animate(units) {
  let frames = 15;
  requestAnimationFrame(function moveParticles() {
    compute(units);
    if (frames-- > 0) requestAnimationFrame(moveParticles);
  });
}

function alignCards(count) {
  for (const row of [...list.children].slice(0, count)) {
    row.style.width = `${100 + Math.random() * 200}px`;
    row.dataset.height = row.getBoundingClientRect().height;
  }
}

function readColors() {
  for (let turn = 0; turn < 60; turn++) {
    list.classList.toggle("dark");
    list.dataset.color = getComputedStyle(list.lastChild).color;
  }
}

const kept = [];
const cases = {
  thrash: function onResizeClick() {
    alignCards(400);
  },
  batched: function onBatchedClick() {
    const rows = [...list.children].slice(0, 40);
    const heights = rows.map((row) => row.offsetHeight);
    for (const [index, row] of rows.entries()) row.style.width = `${200 + heights[index] + Math.random()}px`;
  },
  animation: function onAnimateClick() {
    let frames = 20;
    requestAnimationFrame(function drawFrame() {
      alignCards(40);
      if (frames-- > 0) requestAnimationFrame(drawFrame);
    });
  },
  stutter: () => animate(30),
  smooth: () => animate(2),
  styles: function onThemeClick() {
    readColors();
  },
  script: function onSearchClick() {
    compute(300);
  },
  chunked: async function onChunkedClick() {
    for (let part = 0; part < 40; part++) {
      compute(5);
      await new Promise((resolve) => setTimeout(resolve));
    }
  },
  timer: function onPollClick() {
    setTimeout(function refreshFeed() {
      compute(250);
    });
  },
  promise: async function onLoadClick() {
    await (await fetch("/data")).text();
    compute(250);
  },
  request: function onSaveClick() {
    const request = new XMLHttpRequest();
    request.open("GET", "/slow", false);
    request.send();
  },
  layout: function onShowAllClick() {
    list.replaceChildren();
    addRows(8000);
  },
  garbage: function onImportClick() {
    for (let index = 0; index < 1_500_000; index++) kept[index % 700_000] = { index, parts: [{ index }] };
  },
  startup: () => {},
};

const chosen = new URLSearchParams(location.search).get("case");
addRows(400);
if (chosen === "startup") compute(600);
document.querySelector("button").addEventListener("click", cases[chosen]);
