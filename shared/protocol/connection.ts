/** Whether one A2A call works on a server, and how that is known. */
export interface Check {
  works: 'yes' | 'no' | 'unknown';
  detail: string;
}

/** What a connection test found out about a plain A2A server. */
export interface ConnectionReport {
  name: string;
  /** Such as `A2A 1.0 over JSONRPC at https://agent.example.com/a2a`. */
  protocol: string;
  signature: string;
  listing: Check;
  streaming: Check;
  push: Check;
  cancel: Check;
}
