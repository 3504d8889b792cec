import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

export interface Cost {
  readonly seconds: number;
  /** User and system time, of every thread. */
  readonly cpuSeconds: number;
  readonly peakMegabytes: number;
}

export interface Contender {
  readonly name: string;
  readonly command: readonly string[];
  /** Runs before each measurement, and is not counted. */
  readonly prepare?: () => void;
  /** The exit code that shows it worked. */
  readonly status?: number;
  /** For a contender that is too slow to run every round. */
  readonly maxRounds?: number;
}

export const ours = (...words: string[]): string[] => [process.execPath, join(__dirname, '../lib/bin.js'), ...words];

/** Node reads these certificates as it starts, which costs as much as a small render and has nothing to do with one. */
const { NODE_EXTRA_CA_CERTS, ...environment } = process.env;

/** Every run is a first run, as in CI: it finds neither compiled code nor a compiled config. */
const COLD = { NODE_DISABLE_COMPILE_CACHE: '1' };

/** Bash reports times to the millisecond, where GNU time has hundredths. GNU time has the peak memory. */
const TIMED = 'TIMEFORMAT="%3R %3U %3S"; time command time -f %M "$@" >/dev/null';

function measureOnce({ name, command, prepare, status = 0 }: Contender): Cost {
  prepare?.();
  const result = spawnSync('bash', ['-c', TIMED, 'bash', ...command], {
    env: { ...environment, ...COLD, LC_ALL: 'C' },
    encoding: 'utf8',
  });
  if (result.status !== status)
    throw new Error(`${name} failed. It needs GNU time and ${command[0] ?? ''} on PATH.\n${result.stderr}`);
  const [kilobytes = 0, seconds = 0, user = 0, system = 0] = result.stderr.trim().split(/\s+/).slice(-4).map(Number);
  return { seconds, cpuSeconds: user + system, peakMegabytes: kilobytes / 1024 };
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

/** The median cost of each contender. They take turns, so that a busy moment slows them all alike. */
export function race(contenders: readonly Contender[], rounds: number): Map<string, Cost> {
  const samples = new Map(contenders.map(({ name }) => [name, [] as Cost[]]));
  for (let round = 0; round < rounds; round++) {
    for (const contender of contenders) {
      if (round < (contender.maxRounds ?? rounds)) samples.get(contender.name)?.push(measureOnce(contender));
    }
  }
  const medians = (costs: readonly Cost[]): Cost => ({
    seconds: median(costs.map(({ seconds }) => seconds)),
    cpuSeconds: median(costs.map(({ cpuSeconds }) => cpuSeconds)),
    peakMegabytes: median(costs.map(({ peakMegabytes }) => peakMegabytes)),
  });
  return new Map([...samples].filter(([, costs]) => costs.length > 0).map(([name, costs]) => [name, medians(costs)]));
}
