import { parseConfig } from '../authority/config.ts';
import { startAuthority } from '../authority/start.ts';
import type { AuthoritySettings } from './cast.ts';
import { exchangeWithParent } from './child.ts';

export async function hostAuthority(): Promise<void> {
  const { home, adminToken, fileStore } = await exchangeWithParent<AuthoritySettings>('loaded');
  const gateway = fileStore && {
    kind: 'gateway',
    upstream: fileStore.url,
    headers: { authorization: `Bearer ${fileStore.token}` },
    routes: [{ methods: ['GET'], path: '/*', scope: 'files:read:{path}' }],
  };
  const config = parseConfig(gateway && { credentials: { 'file-store': gateway } });
  const { url } = await startAuthority({
    home,
    port: 0,
    adminToken,
    adminName: 'commander@example.com',
    config,
  });
  process.send?.(url);
}
