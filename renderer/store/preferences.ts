/** How this window looks and behaves. The engine's own settings are `DeviceSettings`. */
export interface Preferences {
  theme: 'system' | 'dark' | 'light';
  /** Shortcuts that are one key alone, which speech input can set off by accident. */
  singleKeys: boolean;
  utc: boolean;
  notifications: boolean;
}
export type Theme = 'dark' | 'light';

const KEY = 'belay-preferences';
const DEFAULTS: Preferences = { theme: 'system', singleKeys: true, utc: false, notifications: true };
export const SYSTEM_LIGHT = '(prefers-color-scheme: light)';

export function savedPreferences(): Preferences {
  try {
    return { ...DEFAULTS, ...(JSON.parse(localStorage.getItem(KEY) ?? '{}') as Partial<Preferences>) };
  } catch {
    // Damaged preferences must not keep the console from opening.
    return DEFAULTS;
  }
}

export function savePreferences(preferences: Preferences): void {
  localStorage.setItem(KEY, JSON.stringify(preferences));
}

export function themeOf({ theme }: Preferences): Theme {
  if (theme !== 'system') return theme;
  return matchMedia(SYSTEM_LIGHT).matches ? 'light' : 'dark';
}
