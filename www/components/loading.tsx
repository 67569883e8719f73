import type { Progress } from "../state/use-trace";

const MIN_SECONDS_TO_ESTIMATE = 2;
const MIN_BYTES_TO_ESTIMATE = 1e7;

const megabytes = (bytes: number) => `${Math.round(bytes / 1e6).toLocaleString("en")} MB`;

function describe({ bytes, totalBytes, seconds }: Progress): string {
  if (totalBytes === 0) return `${megabytes(bytes)} so far`;
  if (bytes >= totalBytes) return "Computing the report…";
  const amount = `${megabytes(bytes)} of ${megabytes(totalBytes)}`;
  const left = Math.ceil(((totalBytes - bytes) / bytes) * seconds);
  // The first moments of a load go to starting up, and say nothing about its speed.
  return seconds >= MIN_SECONDS_TO_ESTIMATE && bytes >= MIN_BYTES_TO_ESTIMATE
    ? `${amount} · ${megabytes(bytes / seconds)}/s · ${left < 120 ? `${left} s` : `${Math.round(left / 60)} min`} left`
    : amount;
}

interface Props {
  progress: Progress;
  /** Whether a report is open, which stays in use while this load goes on. */
  isOverReport: boolean;
  onCancel(): void;
}

export function Loading({ progress, isOverReport, onCancel }: Props) {
  const { name, bytes, totalBytes } = progress;
  const [Box, Title] = isOverReport ? (["aside", "strong"] as const) : (["main", "h1"] as const);
  return (
    <Box class={isOverReport ? "notice" : "loading"} aria-label="Loading">
      <Title>Reading {name}</Title>
      <progress aria-label="Bytes read" max={totalBytes || 1} value={Math.min(bytes, totalBytes)} />
      <p>{describe(progress)}</p>
      <button type="button" onClick={onCancel}>
        Cancel
      </button>
    </Box>
  );
}
