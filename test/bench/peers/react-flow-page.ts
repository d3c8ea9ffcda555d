import { ReactFlow, useNodesInitialized } from '@xyflow/react';
import '@xyflow/react/dist/style.css';
import { createElement, useEffect } from 'react';
import { createRoot } from 'react-dom/client';

function WhenPainted({ done }) {
  const measured = useNodesInitialized();
  useEffect(() => {
    if (measured) requestAnimationFrame(() => setTimeout(() => done()));
  }, [measured, done]);
  return null;
}

/** The time from laid-out nodes in memory to the frame that has them all. */
globalThis.paint = async (count: number) => {
  const parentOf = (index: number) => String(Math.floor((index - 1) / 10));
  const nodes = Array.from({ length: count }, (_none, index) => ({
    id: String(index),
    position: { x: (index % 100) * 180, y: Math.floor(index / 100) * 80 },
    data: { label: `Index folder ${index}` },
  }));
  const edges = nodes.slice(1).map(({ id }) => ({ id, source: parentOf(Number(id)), target: id }));
  const stage = document.body.appendChild(document.createElement('div'));
  stage.style.height = '100vh';
  const began = performance.now();
  await new Promise((done) => {
    const props = { defaultNodes: nodes, defaultEdges: edges, fitView: true };
    createRoot(stage).render(createElement(ReactFlow, props, createElement(WhenPainted, { done })));
  });
  return performance.now() - began;
};
