// Keeps the hosted page for visits without a network. It sees only the page itself, never a trace.

const PAGE = self.registration.scope;
const MARK = "dataset.hosted";
const SLOW_NETWORK_MS = 3000;

async function refresh() {
  const answer = await fetch(PAGE, { cache: "no-cache" });
  if (!answer.ok) throw new Error(`the host answered ${answer.status}`);
  // A navigation fails on a response that was redirected, as by a host that sends a folder to its index.html.
  const response = new Response(answer.body, answer);
  // A host may answer with a page about its maintenance, which must not replace the kept page.
  if (!(await response.clone().text()).includes(MARK)) throw new Error("the host sent another page");
  await (await caches.open(PAGE)).put(PAGE, response.clone());
  return response;
}

async function freshOrKept(fresh) {
  const kept = await caches.match(PAGE, { cacheName: PAGE });
  if (!kept) return fresh;
  const tooSlow = new Promise((resolve) => setTimeout(resolve, SLOW_NETWORK_MS, kept));
  return Promise.race([fresh.catch(() => kept), tooSlow]);
}

self.addEventListener("install", (event) => event.waitUntil(refresh().then(() => self.skipWaiting())));
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (![PAGE, `${PAGE}index.html`].includes(origin + pathname)) return;
  const fresh = refresh();
  event.respondWith(freshOrKept(fresh));
  event.waitUntil(Promise.allSettled([fresh]));
});
