export const DEFAULTS = {
  tax: { percent: 20, exempt: false },
  payment: { days: 30, lateFee: 500 },
};

export const REGIONS = {
  home: {},
  north: { tax: { percent: 25 } },
  islands: { tax: { percent: 10 }, discount: { percent: 5, from: 10000 } },
};
