const SAFE_IN_A_SHELL = /^[\w.:/@-]+$/;

function quoted(text: string): string {
  return SAFE_IN_A_SHELL.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** What a newly keyed agent needs. The lines are a shell script, whose comments hold the two ways to use it. */
export function setupLines({ name, key }: { name: string; key: string }, authority: string): string[] {
  return [
    `# Give these to ${name}. The key is shown only now.`,
    `export BELAY_AUTHORITY=${quoted(authority.replace(/\/$/, ''))}`,
    `export BELAY_AGENT_KEY=${quoted(key)}`,
    '#',
    '# For an agent on the JavaScript SDK, use the guard in place of DefaultRequestHandler:',
    `#   const guard = new Guard({ authority: process.env.BELAY_AUTHORITY, agent: '${name}', key: process.env.BELAY_AGENT_KEY });`,
    '#   const requestHandler = new GuardedRequestHandler(guard, card, taskStore, executor);',
    '#',
    "# For any other, run the proxy in front of the agent's own address, and send its callers to the proxy:",
    `#   belay proxy --agent ${name} --upstream http://127.0.0.1:8000`,
  ];
}
