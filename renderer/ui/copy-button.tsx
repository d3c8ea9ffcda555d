import { Check, Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { useState } from 'react';
import { useSession } from '../store/hooks.ts';
import { Button } from './button.tsx';

interface Props {
  label: string;
  text: string;
  icon?: ReactNode;
  command?: string;
}

export function CopyButton({ label, text, icon = <Copy size={14} />, command }: Props): ReactNode {
  const session = useSession();
  const [copied, setCopied] = useState<string>();
  const copy = (): void =>
    void navigator.clipboard.writeText(text).then(
      () => setCopied(text),
      (error: Error) => session.say({ title: 'Nothing was copied', body: error.message }),
    );
  return (
    <Button
      look="plain"
      aria-label={label}
      command={command}
      onPress={copy}
      onBlur={() => setCopied(undefined)}
    >
      {copied === text ? <Check size={14} /> : icon}
    </Button>
  );
}
