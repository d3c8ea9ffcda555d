import { expect, test } from 'vitest';
import { pastedUrl } from '../../main/a2a/address.ts';

test.each(['“http://127.0.0.1:7420”', '‘127.0.0.1:7420’'])('%s is read without its quotes', (text) => {
  expect(pastedUrl(text).href).toBe('http://127.0.0.1:7420/');
});

test.each(['(http://127.0.0.1:7420)', 'url=http://127.0.0.1:7420'])('%s is refused, not misread', (text) => {
  expect(() => pastedUrl(text)).toThrow('not an HTTP address');
});

test('a URL in the query is no scheme', () => {
  expect(pastedUrl('agent.example.com/a?from=https://example.com').host).toBe('agent.example.com');
});
