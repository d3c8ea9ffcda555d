import { Provider } from 'oidc-provider';
import { listen } from './http-server.ts';

/** A real OAuth server with client credentials, revocation and introspection. `intercept` may answer first. */
export async function startIssuer() {
  const client = { clientId: 'belay', clientSecret: 'client-secret-of-the-tests' };
  const issuer = { intercept: () => false };
  const { url, close } = await listen(
    (request, response) => issuer.intercept(request, response) || serve(request, response),
  );
  const serve = new Provider(url, {
    clients: [
      {
        client_id: client.clientId,
        client_secret: client.clientSecret,
        grant_types: ['client_credentials'],
        redirect_uris: [],
        response_types: [],
      },
    ],
    features: {
      clientCredentials: { enabled: true },
      introspection: { enabled: true, allowedPolicy: () => true },
      revocation: { enabled: true, allowedPolicy: () => true },
      devInteractions: { enabled: false },
    },
    ttl: { ClientCredentials: 600 },
  }).callback();
  async function post(path, form) {
    const headers = { authorization: `Basic ${btoa(`${client.clientId}:${client.clientSecret}`)}` };
    return (await fetch(url + path, { method: 'POST', headers, body: new URLSearchParams(form) })).json();
  }
  return Object.assign(issuer, {
    url,
    close,
    oauth: { issuer: url, ...client },
    issue: async () => (await post('/token', { grant_type: 'client_credentials' })).access_token,
    isActive: async (token) => (await post('/token/introspection', { token })).active,
  });
}
