// The package ships no types; this is the one function that we call.
declare const picomatch: {
  makeRe(glob: string, options: { dot: boolean; nocase?: boolean }): RegExp;
};
export default picomatch;
