import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** An element's size in CSS pixels and the screen's pixel ratio, kept up to date. */
export function useCanvasSize(element: RefObject<HTMLElement | null>) {
  const [width, setWidth] = useState(0);
  const [height, setHeight] = useState(0);
  const [pixelRatio, setPixelRatio] = useState(devicePixelRatio);

  useLayoutEffect(() => {
    const measure = () => {
      setWidth(element.current?.clientWidth ?? 0);
      setHeight(element.current?.clientHeight ?? 0);
    };
    const observer = new ResizeObserver(measure);
    if (element.current) observer.observe(element.current);
    measure();
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const resolution = matchMedia(`(resolution: ${pixelRatio}dppx)`);
    const follow = () => setPixelRatio(devicePixelRatio);
    resolution.addEventListener("change", follow);
    return () => resolution.removeEventListener("change", follow);
  }, [pixelRatio]);

  return { width, height, pixelRatio };
}
