import { unicodeEscape } from '../../kube/yaml-scalar';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

export type Colour = keyof typeof CODES;

/** Colours text, or leaves it as it is where colour is off. */
export type Paint = (colour: Colour, text: string) => string;

export function painter(inColour: boolean): Paint {
  return inColour ? (colour, text) => `\u001b[${CODES[colour]}m${text}\u001b[0m` : (_colour, text) => text;
}

/** A user's text on one line, with nothing in it that a terminal would act on. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, (character) =>
    character === '\t' ? ' ' : unicodeEscape(character),
  );
}
