import { remembering } from '../../data/memoize';

export const QUANTITY = /^[+-]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;

const DECIMAL_UNITS = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_UNITS = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

const amountIn = remembering((text): number => {
  const unit = /[a-z]*$/i.exec(text)?.[0] ?? '';
  const scale = unit.endsWith('i') ? 1024 ** BINARY_UNITS.indexOf(unit) : 1000 ** (DECIMAL_UNITS.indexOf(unit) - 3);
  const amount = Number(text.slice(0, text.length - unit.length)) * scale;
  return Number.isInteger(amount) && amount < 1e14 ? amount : Number(amount.toPrecision(14));
});

/** A valid quantity as a number, rounded so that `100m` equals `0.1`. */
export const amountOf = (quantity: string | number): number => amountIn(String(quantity));
