// How the owner and a helper talk. Chromium moves a buffer through a `MessageChannel`, but Firefox copies it, which takes
// longer than parsing it. Firefox does move a buffer between a worker and its page, so other browsers use that detour.

import type { Endpoint } from "comlink";

/** One worker's end of a channel. Without a port, its messages go through the page. */
export interface ChannelEnd {
  /** The helper's position, which tells the channels apart. */
  position: number;
  port?: MessagePort;
}

interface Envelope {
  position: number;
  message: unknown;
  transfers: Transferable[];
}

type Arrival = MessageEvent<Partial<Envelope>>;

/** The page calls this, and then gives one end to each of the two workers. */
export function connect(
  owner: Worker,
  helper: Worker,
  position: number,
  signal: AbortSignal,
): [ChannelEnd, ChannelEnd] {
  if (navigator.userAgent.includes("Chrome/")) {
    const { port1, port2 } = new MessageChannel();
    return [
      { position, port: port1 },
      { position, port: port2 },
    ];
  }
  const passTo =
    (receiver: Worker) =>
    ({ data }: Arrival) => {
      if (data.position === position) receiver.postMessage(data, data.transfers ?? []);
    };
  owner.addEventListener("message", passTo(helper), { signal });
  helper.addEventListener("message", passTo(owner), { signal });
  return [{ position }, { position }];
}

export const portsOf = (ends: ChannelEnd[]) => ends.flatMap(({ port }) => port ?? []);

/** A worker calls this with the end that it was given. */
export function endpointOf({ position, port }: ChannelEnd): Endpoint {
  if (port) return port;
  const arrivals = new EventTarget();
  self.addEventListener("message", ({ data }: Arrival) => {
    if (data.position === position) arrivals.dispatchEvent(new MessageEvent("message", { data: data.message }));
  });
  return {
    postMessage: (message, transfers = []) =>
      self.postMessage({ position, message, transfers } satisfies Envelope, { transfer: transfers }),
    addEventListener: (type, listener) => arrivals.addEventListener(type, listener),
    removeEventListener: (type, listener) => arrivals.removeEventListener(type, listener),
  };
}
