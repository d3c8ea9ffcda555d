import { pointer, select } from 'd3-selection';
import type { D3ZoomEvent } from 'd3-zoom';
import { zoom, zoomIdentity, zoomTransform } from 'd3-zoom';
import type { Box, Rect } from './layout.ts';
import { around, centreOf, layOut, overlap } from './layout.ts';
import { closedBadge, paint } from './paint.ts';
import type { Item } from './scene.ts';

const MARGIN = 20;
const SCALES = { least: 0.02, readable: 0.55, fitted: 1.1, most: 2 };

export interface ViewportListener {
  onPick: (item: Item) => void;
  onToggle: (item: Item) => void;
}

/** Pans, zooms and paints one canvas. React only hands it scenes. */
export class Viewport {
  readonly #canvas: HTMLCanvasElement;
  readonly #zoom = zoom<HTMLCanvasElement, unknown>()
    .scaleExtent([SCALES.least, SCALES.most])
    .clickDistance(4);
  readonly #resizes = new ResizeObserver(() => this.#settle());
  #boxes = new Map<string, Box>();
  #selectedKey: string | undefined;
  #hoveredKey: string | undefined;
  /** The view follows a growing tree until the person moves it. */
  #following = true;
  #pointerInside = false;
  #frame: number | undefined;

  constructor(canvas: HTMLCanvasElement, listener: ViewportListener) {
    this.#canvas = canvas;
    this.#zoom.on('zoom', (event: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
      if (event.sourceEvent) this.#following = false;
      this.repaint();
    });
    select(canvas)
      .call(this.#zoom)
      .on('dblclick.zoom', (event: MouseEvent) => {
        const item = this.#boxAt(event)?.item;
        if (item?.kind === 'task') listener.onToggle(item);
      })
      .on('click.zoom', (event: MouseEvent) => {
        const box = this.#boxAt(event);
        if (!box) return;
        const { item } = box;
        const onBadge =
          item.kind === 'task' && item.closed && overlap(closedBadge(box), this.#pointOf(event));
        if (item.kind === 'fold' || onBadge) listener.onToggle(item);
        else listener.onPick(item);
      })
      .on('pointermove.zoom', (event: MouseEvent) => this.#hover(this.#boxAt(event)?.item.key, true))
      .on('pointerleave.zoom', () => this.#hover(undefined, false));
    this.#resizes.observe(canvas);
    void document.fonts.ready.then(() => this.repaint());
  }

  dispose(): void {
    select(this.#canvas).on('.zoom', null);
    this.#resizes.disconnect();
    if (this.#frame !== undefined) cancelAnimationFrame(this.#frame);
  }

  show(scene: Item, selectedKey: string | undefined): void {
    const anchors = this.#anchors();
    const selectionMoved = selectedKey !== this.#selectedKey;
    this.#boxes = layOut(scene);
    this.#selectedKey = selectedKey;
    const anchor = anchors.find((box) => this.#boxes.has(box.item.key));
    const moved = anchor && this.#boxes.get(anchor.item.key);
    if (moved) this.#zoom.translateBy(select(this.#canvas), anchor.x - moved.x, anchor.y - moved.y);
    this.#settle();
    if (selectionMoved) this.#revealSelected();
  }

  fit(): void {
    this.#following = true;
    if (this.#boxes.size === 0) return;
    const bounds = around(this.#boxes.values());
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const scale = Math.min(
      SCALES.fitted,
      (width - 2 * MARGIN) / bounds.width,
      (height - 2 * MARGIN) / bounds.height,
    );
    this.#centreOn(bounds, Math.max(SCALES.least, scale));
  }

  zoomBy(factor: number): void {
    this.#following = false;
    this.#zoom.scaleBy(select(this.#canvas), factor);
  }

  repaint(): void {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = undefined;
      this.#paint();
    });
  }

  /** What must stay still when the layout changes: the box under the pointer, else the one nearest the middle. */
  #anchors(): Box[] {
    const [x, y] = centreOf(this.#view());
    const away = (box: Box): number =>
      box.item.key === this.#hoveredKey ? -1 : Math.hypot(box.x - x, box.y - y);
    return [...this.#boxes.values()].sort((one, other) => away(one) - away(other));
  }

  #settle(): void {
    if (this.#following && !this.#pointerInside) this.fit();
    this.repaint();
  }

  #revealSelected(): void {
    const box = this.#selectedKey === undefined ? undefined : this.#boxes.get(this.#selectedKey);
    if (!box || box.item.key === this.#hoveredKey || !box.parent) return;
    const { k: scale } = zoomTransform(this.#canvas);
    const view = this.#view();
    const both = around([view, box]);
    const inView = both.width <= view.width + 1 && both.height <= view.height + 1;
    if (inView && scale >= SCALES.readable) return;
    this.#following = false;
    this.#centreOn(box, scale < SCALES.readable ? 0.9 : scale);
  }

  #centreOn(rect: Rect, scale: number): void {
    const [x, y] = centreOf(rect);
    const middle = zoomIdentity.translate(this.#canvas.clientWidth / 2, this.#canvas.clientHeight / 2);
    this.#zoom.transform(select(this.#canvas), middle.scale(scale).translate(-x, -y));
  }

  #view(): Rect {
    const transform = zoomTransform(this.#canvas);
    const [x, y] = transform.invert([0, 0]);
    return {
      x,
      y,
      width: this.#canvas.clientWidth / transform.k,
      height: this.#canvas.clientHeight / transform.k,
    };
  }

  #pointOf(event: MouseEvent): Rect {
    const [x, y] = zoomTransform(this.#canvas).invert(pointer(event, this.#canvas));
    return { x, y, width: 0, height: 0 };
  }

  #boxAt(event: MouseEvent): Box | undefined {
    const point = this.#pointOf(event);
    return [...this.#boxes.values()].find((box) => overlap(box, point));
  }

  #hover(key: string | undefined, inside: boolean): void {
    this.#pointerInside = inside;
    if (key === this.#hoveredKey) return;
    this.#hoveredKey = key;
    this.#canvas.style.cursor = key === undefined ? '' : 'pointer';
    this.repaint();
  }

  #paint(): void {
    const canvas = this.#canvas;
    const context = canvas.getContext('2d');
    if (!context) return;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const { x, y, k: scale } = zoomTransform(canvas);
    const style = getComputedStyle(canvas);
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.transform(scale, 0, 0, scale, x, y);
    const colour = (name: string): string => style.getPropertyValue(`--${name}`);
    const keys = { selectedKey: this.#selectedKey, hoveredKey: this.#hoveredKey };
    paint({ context, colour, view: this.#view(), scale, now: Date.now(), ...keys }, this.#boxes);
  }
}
