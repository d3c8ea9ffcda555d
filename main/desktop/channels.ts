/** From the preload, with a port for the engine. */
export const CONNECT = 'belay:connect';
/** To the preload: its port leads nowhere now. */
export const ENGINE_ENDED = 'belay:engine-ended';

/** From the main process to the engine's. `connect` comes with a page's port. */
export type EngineOrder = 'connect' | 'sync';

/** The engine's only message back: it could not open the data folder. */
export interface EngineFailure {
  reason: string;
}
