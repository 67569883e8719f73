import type { Progress } from "../state/use-trace";

const megabytes = (bytes: number) => `${Math.round(bytes / 1e6).toLocaleString("en")} MB`;

function describe({ bytes, totalBytes, seconds }: Progress): string {
  if (totalBytes > 0 && bytes >= totalBytes) return "Computing the report…";
  const amount = `${megabytes(bytes)} of ${megabytes(totalBytes)}`;
  const left = Math.ceil(((totalBytes - bytes) / bytes) * seconds);
  return bytes > 0
    ? `${amount} · ${megabytes(bytes / seconds)}/s · ${left < 120 ? `${left} s` : `${Math.round(left / 60)} min`} left`
    : amount;
}

export function Loading({ progress, onCancel }: { progress: Progress; onCancel(): void }) {
  const { name, bytes, totalBytes } = progress;
  return (
    <main class="loading">
      <h1>Reading {name}</h1>
      <progress aria-label="Bytes read" max={totalBytes || 1} value={bytes} />
      <p>{describe(progress)}</p>
      <button type="button" onClick={onCancel}>
        Cancel
      </button>
    </main>
  );
}
