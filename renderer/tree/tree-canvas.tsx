import type { ReactNode, RefObject } from 'react';
import { useEffect, useEffectEvent, useRef } from 'react';
import { useConsole } from '../store/hooks.ts';
import type { Item } from './scene.ts';
import type { ViewportListener } from './viewport.ts';
import { Viewport } from './viewport.ts';

export interface SceneProps extends ViewportListener {
  scene: Item;
  selectedKey: string | undefined;
}

export function TreeCanvas(props: SceneProps & { viewportRef: RefObject<Viewport | null> }): ReactNode {
  const { scene, selectedKey, viewportRef } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useConsole((state) => state.theme);
  const onPick = useEffectEvent((item: Item) => props.onPick(item));
  const onToggle = useEffectEvent((item: Item) => props.onToggle(item));

  useEffect(() => {
    if (!canvas.current) return undefined;
    const viewport = new Viewport(canvas.current, { onPick, onToggle });
    viewportRef.current = viewport;
    return () => {
      viewport.dispose();
      viewportRef.current = null;
    };
  }, [viewportRef]);
  useEffect(() => viewportRef.current?.show(scene, selectedKey), [viewportRef, scene, selectedKey, theme]);

  return (
    <canvas
      ref={canvas}
      className="tree-canvas"
      role="img"
      aria-label="Delegation tree. The outline has the same tree as text."
    />
  );
}
