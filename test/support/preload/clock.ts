/** Shifts this process's wall clock by the first of a list of offsets. Each SIGUSR2 moves on to the next. */
const offsets = JSON.parse(process.env.PRELOAD);
const Real = Date;
const now = () => Real.now() + offsets[0];

globalThis.Date = new Proxy(Real, {
  construct: (_, args, target) => Reflect.construct(Real, args.length > 0 ? args : [now()], target),
  get: (_, key) => (key === 'now' ? now : Real[key]),
});

process.on('SIGUSR2', () => {
  offsets.shift();
  console.log(JSON.stringify({ msg: 'the clock jumped' }));
});
