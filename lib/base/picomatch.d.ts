// The package ships no types; this is what we call.
interface Options {
  dot: boolean;
  nocase?: boolean;
  basename?: boolean;
}
declare const picomatch: {
  (glob: string, options: Options): (path: string) => boolean;
  isMatch(path: string, glob: string, options: Options): boolean;
  makeRe(glob: string, options: Options): RegExp;
};
export default picomatch;
