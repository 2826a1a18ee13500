// Names that suggest personal data. They only ever make a guess: the model's author decides.
import { label } from "./tables";

const anyWord = (words: string): RegExp => new RegExp(`(^|_)(${words.replaceAll(" ", "|")})s?(_|$)`);

const PEOPLE = anyWord("customer client person people employee member user patient contact rider student driver guest");
const PERSONAL = anyWord(
  "e_?mail phone telephone mobile iban ssn passport birth_?(date|day)? dob (first|last|middle|full|given|family)_?name " +
    "surname ip_address (credit_)?card_(no|number) tax_(id|number) salary",
);
/** Of a shop or a product, these are not. */
const PERSONAL_IF_OF_PEOPLE = anyWord("name address street post_?code postal_code zip gender");

export const namesPeople = (hub: string): boolean => PEOPLE.test(label(hub));

export function looksPersonal(column: string, isOfPeople: boolean): boolean {
  return PERSONAL.test(label(column)) || (isOfPeople && PERSONAL_IF_OF_PEOPLE.test(label(column)));
}
