import { Minus, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRef, useState } from 'react';
import { isProblem } from '../../shared/console/wording-concern.ts';
import { formatCount } from '../../shared/console/wording.ts';
import { useTree } from '../store/hooks.ts';
import { Button } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import type { Task, TreeModel } from './model.ts';
import { lineage, worstOf } from './model.ts';
import { Outline } from './outline.tsx';
import type { Item, Unfolding } from './scene.ts';
import { buildScene, UNFOLD_STEP } from './scene.ts';
import { TreeCanvas } from './tree-canvas.tsx';
import type { Viewport } from './viewport.ts';
import './tree.css';

interface Props {
  selectedId: string;
  onSelect: (nodeId: string) => void;
  /** From the summary, which arrives before the tree. */
  expectedSize: number;
  underStop: boolean;
}

function nextProblem(tree: TreeModel, selectedId: string): Task | undefined {
  const all = [...tree.tasks.values()].filter((task) => isProblem(task.concern));
  const problems = [
    ...all.filter((task) => task.concern === 'exposed'),
    ...all.filter((task) => task.concern === 'problem'),
  ];
  return problems[(problems.findIndex((task) => task.row.id === selectedId) + 1) % problems.length];
}

export function TreeView({ selectedId, onSelect, expectedSize, underStop }: Props): ReactNode {
  const tree = useTree();
  const viewport = useRef<Viewport>(null);
  const [asOutline, setAsOutline] = useState(false);
  const [folds, setFolds] = useState<Omit<Unfolding, 'selectedId'>>({ open: new Map(), revealed: new Map() });
  const scene = tree && buildScene(tree, { ...folds, selectedId });
  if (!tree?.root || !scene) {
    return (
      <Empty title="The tree has not arrived yet">You can stop this operation without waiting for it.</Empty>
    );
  }

  function onToggle(item: Item): void {
    if (item.kind === 'fold') {
      const revealed = (folds.revealed.get(item.key) ?? 0) + UNFOLD_STEP;
      setFolds({ ...folds, revealed: new Map(folds.revealed).set(item.key, revealed) });
    } else if (item.kind === 'task') {
      const { id } = item.task.row;
      // The way to the selected task is always open, so closing it takes the selection along.
      if (lineage(tree?.tasks.get(selectedId)).includes(item.task)) onSelect(id);
      setFolds({ ...folds, open: new Map(folds.open).set(id, item.closed !== undefined) });
    }
  }

  const onPick = (item: Item): void => (item.kind === 'fold' ? undefined : onSelect(item.task.row.id));
  const shared = { scene, selectedKey: `task:${selectedId}`, onPick, onToggle };
  return (
    <section className="tree-view" aria-label="Tree">
      {asOutline ? <Outline {...shared} /> : <TreeCanvas {...shared} viewportRef={viewport} />}
      <div className="tree-tools">
        <span className="muted line grow">
          {tree.complete && tree.tasks.size >= expectedSize
            ? underStop && 'Marks: cancellation · credentials · cessation'
            : `Loaded ${formatCount(tree.tasks.size)} of ${formatCount(expectedSize)} tasks`}
        </span>
        {!asOutline && (
          <>
            <Button look="plain" aria-label="Zoom out" onPress={() => viewport.current?.zoomBy(1 / 1.4)}>
              <Minus size={14} />
            </Button>
            <Button look="plain" aria-label="Zoom in" onPress={() => viewport.current?.zoomBy(1.4)}>
              <Plus size={14} />
            </Button>
            <Button look="plain" hotkey="f" onPress={() => viewport.current?.fit()}>
              Fit
            </Button>
          </>
        )}
        <Button
          look="plain"
          hotkey="n"
          disabled={!isProblem(worstOf(tree.root.tally))}
          onPress={() => onSelect(nextProblem(tree, selectedId)?.row.id ?? selectedId)}
        >
          Next problem
        </Button>
        <Button look="plain" hotkey="o" aria-pressed={asOutline} onPress={() => setAsOutline(!asOutline)}>
          Outline
        </Button>
      </div>
    </section>
  );
}
