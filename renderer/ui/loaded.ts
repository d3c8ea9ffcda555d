import { useEffect, useEffectEvent, useState } from 'react';

export interface Loaded<Value> {
  /** While another is on its way, the one before it. */
  value: Value | undefined;
  error: string | null;
  loading: boolean;
  reload: () => void;
}

/**
 * Reads something through the engine, and again whenever `key` changes; with no key, reads nothing. One read
 * runs at a time, so a key that changes quickly costs the server only the latest.
 */
export function useLoaded<Value>(key: string | undefined, load: () => Promise<Value>): Loaded<Value> {
  const [state, setState] = useState<{ key?: string; value?: Value; error?: string }>({});
  const [busy, setBusy] = useState(false);
  const start = useEffectEvent((wanted: string) => {
    setBusy(true);
    load()
      .then(
        (value) => setState({ key: wanted, value }),
        (error: Error) => setState({ key: wanted, error: error.message }),
      )
      .finally(() => setBusy(false));
  });
  const loading = key !== undefined && key !== state.key;
  useEffect(() => {
    if (loading && !busy) start(key);
  }, [key, loading, busy]);
  return {
    value: state.value,
    error: loading ? null : (state.error ?? null),
    loading,
    reload: () => setState(({ value }) => ({ value })),
  };
}
