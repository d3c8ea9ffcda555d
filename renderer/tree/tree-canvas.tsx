import type { ReactNode, RefObject } from 'react';
import { useEffectEvent, useLayoutEffect, useRef } from 'react';
import { useConsole } from '../store/hooks.ts';
import type { Item } from './scene.ts';
import type { Shown, ViewportListener } from './viewport.ts';
import { Viewport } from './viewport.ts';

export type SceneProps = Shown & ViewportListener;

export function TreeCanvas(props: SceneProps & { viewportRef: RefObject<Viewport | null> }): ReactNode {
  const { scene, selectedKey, now, complete, viewportRef } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const minimap = useRef<HTMLCanvasElement>(null);
  const theme = useConsole((state) => state.theme);
  const onPick = useEffectEvent((item: Item) => props.onPick(item));
  const onToggle = useEffectEvent((item: Item) => props.onToggle(item));
  const onPoint = useEffectEvent((item: Item | undefined) => props.onPoint(item));

  useLayoutEffect(() => {
    if (!canvas.current || !minimap.current) return undefined;
    const viewport = new Viewport(canvas.current, minimap.current, { onPick, onToggle, onPoint });
    viewportRef.current = viewport;
    return () => {
      viewport.dispose();
      viewportRef.current = null;
    };
  }, [viewportRef]);
  useLayoutEffect(
    () => viewportRef.current?.show({ scene, selectedKey, now, complete }),
    [viewportRef, scene, selectedKey, now, complete],
  );
  useLayoutEffect(() => viewportRef.current?.repaint(), [viewportRef, theme]);

  return (
    <>
      <canvas
        ref={canvas}
        className="tree-canvas"
        role="img"
        aria-label="Delegation tree. The outline has the same tree as text."
      />
      <canvas ref={minimap} className="minimap" role="img" aria-label="Minimap" />
    </>
  );
}
