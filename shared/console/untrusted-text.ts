// Controls, line separators, and the invisible characters that reorder or hide text. Joiners stay: emoji and
// several scripts need them.
const HIDDEN = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\u200b\u2060-\u2064\ufeff\u{e0000}-\u{e007f}]/gu;

function escape(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

/** Someone else's text for a single line: every hidden character is shown as an escape. */
export function safeLine(text: string): string {
  return text.replace(HIDDEN, escape);
}

/** The same for a block of text, which keeps its line breaks and tabs. */
export function safeBlock(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(HIDDEN, (character) =>
      character === '\n' || character === '\t' ? character : escape(character),
    );
}
