import type { SecureContext } from 'node:tls';
import { AgentCard } from '@a2a-js/sdk';
import { JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client';
import type { Transport } from '@a2a-js/sdk/client';
import type { Endpoint } from './endpoint.ts';

export interface OpenTransport {
  transport: Transport;
  close(): void;
}

const legacyCompat = { enabled: true };

export async function openTransport(
  { url, transport: protocolBinding, version: protocolVersion }: Endpoint,
  fetchImpl: typeof fetch,
  secureContext: SecureContext | undefined,
): Promise<OpenTransport> {
  // The factories read only the version from a card.
  const card = AgentCard.fromJSON({ supportedInterfaces: [{ protocolBinding, protocolVersion }] });
  if (protocolBinding === 'GRPC') return openGrpc(url, card, secureContext);
  const Factory = protocolBinding === 'JSONRPC' ? JsonRpcTransportFactory : RestTransportFactory;
  return { transport: await new Factory({ fetchImpl, legacyCompat }).create(url.href, card), close() {} };
}

async function openGrpc(url: URL, card: AgentCard, secureContext?: SecureContext): Promise<OpenTransport> {
  const { credentials } = await import('@grpc/grpc-js');
  const { GrpcTransportFactory } = await import('@a2a-js/sdk/client/grpc');
  const secure = url.protocol === 'https:';
  const tls = secureContext ? credentials.createFromSecureContext(secureContext) : credentials.createSsl();
  const grpcChannelCredentials = secure ? tls : credentials.createInsecure();
  // Without `dns:`, a host named "unix" would be read as a local socket.
  const target = `dns:${url.hostname}:${url.port || (secure ? 443 : 80)}`;
  const transport = await new GrpcTransportFactory({ grpcChannelCredentials, legacyCompat }).create(
    target,
    card,
  );
  // The SDK offers no way to close its channel, which would go on reconnecting.
  const channel = Reflect.get(transport, 'grpcClient') as { close(): void };
  return { transport, close: () => channel.close() };
}
