/*
 * Copyright 2020 The Shop.
 */
package shop;
