import { useEffect, useRef, useState } from 'react';

const HOLD_MS = 2000;

/** Keeps rows in their places while a pointer moves over them, so that a click lands on what was aimed at. */
export function useSteadyOrder<Row>(
  rows: readonly Row[],
  keyOf: (row: Row) => string,
): [rows: readonly Row[], hold: () => void] {
  const [places, setPlaces] = useState<ReadonlyMap<string, number> | null>(null);
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  function hold(): void {
    if (!places) setPlaces(new Map(rows.map((row, index) => [keyOf(row), index])));
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setPlaces(null), HOLD_MS);
  }
  if (!places) return [rows, hold];
  const placeOf = (row: Row): number => places.get(keyOf(row)) ?? places.size;
  return [rows.toSorted((one, other) => placeOf(one) - placeOf(other)), hold];
}
