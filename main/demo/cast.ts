/** Which sample agents run in which process. Sharing some keeps the start quick and the memory small. */
export const PROCESSES = {
  review: ['research', 'collector', 'uploader', 'notifier'],
  workers: ['exporter-1', 'fetcher'],
  'cut-off': ['exporter-2'],
  finance: ['invoices', 'payments'],
  billing: ['billing'],
} as const;

export type AgentProcess = keyof typeof PROCESSES;
export type AgentName = (typeof PROCESSES)[AgentProcess][number];
export type Directory = Record<AgentName, string>;

export interface AuthoritySettings {
  home: string;
  adminToken: string;
  /** The store behind the gateway. No agent ever has its token. */
  fileStore?: { url: string; token: string };
}

/** What an agent process is told once it listens. */
export interface AgentSettings {
  authority: string;
  /** Each agent's key. For the plain agent, the token that its callers must bring. */
  secrets: Partial<Directory>;
  /** The URL at which others reach each agent. */
  directory: Directory;
  folder: string;
}
