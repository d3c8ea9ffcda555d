import type { ReactNode } from 'react';
import { useId } from 'react';
import { useNow } from '../store/hooks.ts';
import { Button } from '../ui/button.tsx';
import { localInput } from '../ui/time-input.ts';
import './actions.css';

const MINUTE_MS = 60_000;
const MINUTES_AGO = { '1 h ago': 60, '24 h ago': 24 * 60, '7 d ago': 7 * 24 * 60 };

interface Props {
  label: string;
  hint: string;
  value: string;
  onChange: (value: string) => void;
}

export function SinceField({ label, hint, value, onChange }: Props): ReactNode {
  const id = useId();
  const now = useNow();
  return (
    <div className="stack">
      <label className="label" htmlFor={id}>
        {label}
      </label>
      <div className="row since-row">
        <input
          id={id}
          type="datetime-local"
          className="input"
          max={localInput(now)}
          value={value}
          onChange={(event) => onChange(event.target.value)}
        />
        {Object.entries(MINUTES_AGO).map(([name, minutes]) => (
          <Button key={name} onPress={() => onChange(localInput(now - minutes * MINUTE_MS))}>
            {name}
          </Button>
        ))}
      </div>
      <p className="muted small">In local time. {hint}</p>
    </div>
  );
}
