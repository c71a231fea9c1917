import { runFilePieces } from "../../lib/transfer/run_file.ts";

/** The text of a run file that holds this history and these sealed blobs. */
export function formatRunFile(history, blobs = new Map()) {
  return [...runFilePieces(history, [...blobs.keys()], String)]
    .map((piece) => piece.blob ? blobs.get(piece.blob).toBase64() : piece).join("");
}
