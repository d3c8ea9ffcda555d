import { join } from 'node:path';
import { type NativeImage, nativeImage } from 'electron';

/** The same folder from the sources and from the bundle, which is also two folders deep. */
const FOLDER = join(import.meta.dirname, '../../main/desktop/icons');

/** Electron adds the `@2x` file itself, and macOS recolours an image whose name ends in `Template`. */
export function icon(name: 'app' | 'tray' | 'trayTemplate' | 'trayWaiting' | 'overlay'): NativeImage {
  return nativeImage.createFromPath(join(FOLDER, `${name}.png`));
}
