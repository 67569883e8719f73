import type { Progress } from "../state/use-trace";

const megabytes = (bytes: number) => `${Math.round(bytes / 1e6).toLocaleString("en")} MB`;

export function Loading({ progress, onCancel }: { progress: Progress; onCancel(): void }) {
  const { name, bytes, totalBytes } = progress;
  const isRead = totalBytes > 0 && bytes >= totalBytes;
  return (
    <main class="loading">
      <h1>Reading {name}</h1>
      <progress aria-label="Bytes read" max={totalBytes || 1} value={bytes} />
      <p>{isRead ? "Computing the report…" : `${megabytes(bytes)} of ${megabytes(totalBytes)}`}</p>
      <button type="button" onClick={onCancel}>
        Cancel
      </button>
    </main>
  );
}
