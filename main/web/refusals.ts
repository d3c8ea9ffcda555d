const RUN_AGAIN =
  'For a new link, run <code>belay web</code> in another terminal, ' +
  'with the same <code>BELAY_HOME</code>. It shows the same console.';

export const SIGNED_OUT = page('This browser is not signed in to Belay', [
  'Open the link that Belay printed when it started.',
  RUN_AGAIN,
]);

export function usedLink(printedAnother: boolean): string {
  return page('This link has already been used', [
    printedAnother ? 'Belay has just printed a new link in the terminal where it runs.' : RUN_AGAIN,
    'Each link signs one browser in. If you did not use this one, end Belay, which signs every browser out.',
  ]);
}

function page(heading: string, paragraphs: string[]): string {
  return `<!doctype html>
<html lang="en">
  <meta charset="utf-8" />
  <meta name="color-scheme" content="dark light" />
  <link rel="icon" href="data:," />
  <title>Belay: not signed in</title>
  <main>
    <h1>${heading}</h1>
    ${paragraphs.map((text) => `<p>${text}</p>`).join('')}
  </main>
</html>`;
}
