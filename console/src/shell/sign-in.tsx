import type { VNode } from "preact";
import { apiKey, keyRefused } from "../api/http.ts";
import { forgetDrafts } from "../ui/state/drafts.ts";
import { Problem } from "../ui/states.tsx";
import logo from "./logo.svg";

/** Drafts go too: the next person at this browser may have another key. */
export function signOut(): void {
  keyRefused.value = false;
  apiKey.value = "";
  forgetDrafts();
}

export function SignIn(): VNode {
  return (
    <main class="sign-in">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          apiKey.value = String(new FormData(event.currentTarget).get("key")).trim();
        }}
      >
        <img src={logo} alt="" />
        <h1>Sign in to Baton</h1>
        <p class="hint">
          Open the link that Baton printed when it started, or paste its key: <code>BATON_API_KEY</code>, or the
          contents of the key file that it named.
        </p>
        {keyRefused.value && <Problem error="The server does not know that key." />}
        <label class="field">
          API key
          <input name="key" type="password" autocomplete="current-password" pattern="[ -~]+" required />
        </label>
        <button type="submit" class="button primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
