import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  title: string;
  grave?: boolean;
  /** Where to do something about it. */
  link?: { href: string; text: string };
  children: ReactNode;
}

export function Banner({ title, grave, link, children }: Props): ReactNode {
  return (
    <div className={`banner row ${grave ? 'halt' : 'tone-warn'}`} role="alert">
      <TriangleAlert size={16} />
      <strong className="fixed">{title}</strong>
      <div className="row grow">{children}</div>
      {link && (
        <a className="link fixed" href={link.href}>
          {link.text}
        </a>
      )}
    </div>
  );
}
